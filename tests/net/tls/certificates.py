"""Self-signed certificates for tests that drive other programs."""

import subprocess
from pathlib import Path


def make_identity(folder: Path, name: str) -> tuple[str, str]:
    """The files of a certificate for 127.0.0.1, which is its own authority, and of its key."""
    certificate, key = str(folder / f"{name}.pem"), str(folder / f"{name}.key")
    command = ["openssl", "req", "-x509", "-noenc", "-days", "2"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key
