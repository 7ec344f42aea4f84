"""Fetches the public data that only the tests read: `python .ci/fetch_data.py FOLDER`, for PARITY_DATA."""

import gzip
import hashlib
import io
import json
import sys
import tarfile
import urllib.request
from pathlib import Path


def fetch(plan, folder):
    """`plan` has, for the URL of each file or archive, the names to write and the checksums that find them."""
    for url, files in plan.items():
        if all((folder / name).exists() for name in files):
            continue
        contents = [urllib.request.urlopen(url, timeout=300).read()]
        if "/tar.gz/" in url:
            with tarfile.open(fileobj=io.BytesIO(contents[0])) as archive:
                contents = [archive.extractfile(member).read() for member in archive if member.isfile()]
        by_checksum = {hashlib.sha256(content).hexdigest(): content for content in contents}
        if missing := [name for name, checksum in files.items() if checksum not in by_checksum]:
            sys.exit(f"{url} has nothing with the checksum of {', '.join(missing)}.")
        for name, checksum in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            content = by_checksum[checksum]
            (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)


if __name__ == "__main__":
    fetch(json.loads(Path(__file__).with_name("test-data.json").read_text()), Path(sys.argv[1]))
