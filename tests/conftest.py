import pytest

import facesig_spark


@pytest.fixture(scope="session")
def spark():
    session = facesig_spark.session("local[2]")
    yield session
    session.stop()
