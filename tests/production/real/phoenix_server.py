"""`phoenix serve` without its gRPC port, which listens on every address whatever the host is."""

import sys

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def stay_closed(self):
    pass


if __name__ == "__main__":
    GrpcServer.__aenter__ = stay_closed
    sys.argv[1:] = ["serve"]
    main()
