"""What a page holds, and what it saves."""

import csv
import gzip
import re
from base64 import b64decode


def downloaded(page, button="#save"):
    with page.expect_download() as download:
        page.click(button)
    named = download.value.path().with_suffix(".csv")
    download.value.save_as(named)
    return named


def rows_in(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def data_in(report):
    """What the page's script unpacks, as JSON."""
    (packed,) = re.findall(r'type="application/gzip">([^<]*)', report.read_text())
    return gzip.decompress(b64decode(packed)).decode()
