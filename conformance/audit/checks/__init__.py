"""What a snapshot shows of each rule, a file per kind of evidence."""
