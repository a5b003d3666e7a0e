import pytest

import facesig_spark


@pytest.fixture(scope="session")
def spark():
    session = facesig_spark.session("local[2]")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    from faces.zoo import zoo_models

    return zoo_models(tmp_path_factory.mktemp("wheel"))
