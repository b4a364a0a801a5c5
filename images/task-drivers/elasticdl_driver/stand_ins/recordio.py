"""ElasticDL imports this for a file format that the driver does not use."""
