import pytest

import facesig_spark
from facesig_spark.catalogue import tables


@pytest.fixture(scope="session")
def spark():
    session = facesig_spark.session("local[2]")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    from faces.zoo import zoo_models

    return zoo_models(tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def killed_ingest(spark, monkeypatch):
    """An ingest that dies just before its commit to `videos`."""
    write = tables.write

    def write_or_die(rows, catalogue, name):
        if name == "videos":
            raise KeyboardInterrupt
        write(rows, catalogue, name)

    def ingest(*arguments):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(tables, "write", write_or_die)
            facesig_spark.ingest(spark, *arguments)

    return ingest
