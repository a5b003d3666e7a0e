import csv


def downloaded(page, button="#save"):
    with page.expect_download() as download:
        page.click(button)
    named = download.value.path().with_suffix(".csv")
    download.value.save_as(named)
    return named


def rows_in(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
