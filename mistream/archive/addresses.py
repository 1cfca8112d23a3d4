"""Which of a cluster's addresses speech may be sent to."""

from urllib.parse import urlsplit

from mistream.errors import UsageError
from mistream.hosts import is_loopback


def check_private(address: str, insecure: bool) -> None:
    parts = urlsplit(address)
    if not (insecure or parts.scheme == "tls" or is_loopback(parts.hostname or "")):
        raise UsageError(
            f"speech would cross the network to {address} in the clear; run the cluster with TLS and give a tls:// "
            "address, or pass --insecure if something else encrypts the traffic"
        )


def scheduler_address(given: str, insecure: bool) -> str:
    address = given if "://" in given else f"tcp://{given}"
    try:
        parts = urlsplit(address)
        if parts.scheme not in ("tcp", "tls") or not parts.hostname or not parts.port:
            raise ValueError
    except ValueError:
        raise UsageError("--cluster takes a Dask scheduler's address, as tls://HOST:8786 or tcp://HOST:8786") from None
    check_private(address, insecure)
    return f"{parts.scheme}://{parts.netloc}"
