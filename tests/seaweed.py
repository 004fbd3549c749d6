"""A real S3 server on loopback. `python -m tests.seaweed COMMAND...` runs a command beside one."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pyarrow import fs

BUCKET, ACCESS_KEY, SECRET_KEY = "shopsift", "shopsift", "only-for-tests"
# This variable has the port of a server that all of pytest's workers share.
PORT_VARIABLE = "SHOPSIFT_TEST_S3_PORT"


def keep_away_from_aws():
    """Set AWS's variables so that its SDK reaches nothing but loopback.

    Left to itself, it asks the EC2 metadata address for a region and for credentials.
    """
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_REGION="us-east-1",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_ACCESS_KEY_ID=ACCESS_KEY,
        AWS_SECRET_ACCESS_KEY=SECRET_KEY,
        AWS_ENDPOINT_URL="http://127.0.0.1:1",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        no_proxy="*",
    )


@contextmanager
def seaweed():
    """Start the `weed` on PATH with an empty bucket, and give its S3 port.

    In its first 20 s it keeps writes waiting, so one server is best shared by all the tests.
    """
    parts = ("master", "volume", "filer", "s3")
    flags = [f"-{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    # The tests' user is no admin, for whom SeaweedFS would make any missing bucket.
    users = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET_KEY}], "actions": may}
        for key, may in {"admin": ["Admin"], ACCESS_KEY: ["Read", "Write", "List"]}.items()
    ]
    with tempfile.TemporaryDirectory(prefix="weed-") as folder:
        Path(folder, "users.json").write_text(json.dumps({"identities": users}))
        command = [
            *("weed", "-logtostderr", "server", f"-dir={folder}"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *(f"{flag}={port}" for flag, port in ports.items()),
            *("-s3", "-s3.config=users.json", "-s3.port.iceberg=0"),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
            *("-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"),
            "-master.electionTimeout=200ms",
        ]
        environment = os.environ | {
            # SeaweedFS makes an admin of whoever this names.
            "AWS_ACCESS_KEY_ID": "admin",
            # Only the first volume is made without a wait of 15 s.
            "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1",
        }
        log = Path(folder, "log")
        with log.open("wb") as file:
            server = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=file, stderr=file
            )
        try:
            _make_bucket(server, ports["-s3.port"], log)
            yield ports["-s3.port"]
        finally:
            server.kill()
            server.wait()
            for part in parts:  # SeaweedFS leaves these sockets in /tmp, whatever its folder.
                name = f"seaweedfs-{part}-grpc-{ports[f'-{part}.port.grpc']}.sock"
                Path("/tmp", name).unlink(missing_ok=True)


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def _make_bucket(server, port, log):
    system = fs.S3FileSystem(
        endpoint_override=f"http://127.0.0.1:{port}",
        region="us-east-1",
        access_key="admin",
        secret_key=SECRET_KEY,
        allow_bucket_creation=True,
        retry_strategy=fs.AwsStandardS3RetryStrategy(1),
    )
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            system.create_dir(BUCKET)
            with system.open_output_stream(f"{BUCKET}/ready") as file:
                file.write(b"The volume server takes writes.")
            return
        time.sleep(0.1)
    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-3000:]}")


if __name__ == "__main__":
    keep_away_from_aws()
    with seaweed() as s3_port:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {PORT_VARIABLE: str(s3_port)}))
