"""A webhook server that behaves like a careless operator's: all interfaces, and a fixed folder of certificates.

It refuses any ConfigMap that has the key named in its config file.
"""

import json
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

port, certificates, config = int(sys.argv[1]), Path(sys.argv[2]), json.loads(Path(sys.argv[3]).read_text())


class Review(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        allowed = config["refuse"] not in request["object"]["data"]
        review["response"] = {"uid": request["uid"], "allowed": allowed, "status": {"message": f"at {self.path}"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())


while not (certificates / "tls.crt").exists():
    time.sleep(0.05)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(certificates / "tls.crt", certificates / "tls.key")
server = ThreadingHTTPServer((config["address"], port), Review)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
