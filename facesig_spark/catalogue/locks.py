"""One writer at a time, by a lock that a crash releases."""

import _thread
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import obstore
from filelock import FileLock, Timeout
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

from facesig_spark.catalogue.location import Location
from facesig_spark.errors import FacesigError, InputError

NAME = ".lock"
WAIT_SECONDS = 5.0
LEASE_SECONDS = 20.0
RENEWALS_PER_LEASE = 10


@contextmanager
def exclusive(folder: Location) -> Iterator[None]:
    with _lease(folder) if folder.scheme else _file_lock(folder):
        yield


def _busy(folder: Location) -> FacesigError:
    return FacesigError(f"{folder.shown}: another run is writing to it. Try again when that ends")


@contextmanager
def _file_lock(folder: Location) -> Iterator[None]:
    try:
        Path(folder.path).mkdir(parents=True, exist_ok=True)
        lock = FileLock(Path(folder.path, NAME)).acquire(timeout=WAIT_SECONDS)
    except Timeout:
        raise _busy(folder) from None
    except OSError as error:
        raise InputError(f"{folder.shown} can't be written: {error.strerror}") from error
    with lock:
        yield


@contextmanager
def _lease(folder: Location) -> Iterator[None]:
    """An object that its holder keeps rewriting, by conditional puts. No clocks are compared."""
    # A renewal that hangs must give up well within the lease.
    patience = timedelta(seconds=LEASE_SECONDS / 4)
    allows_http = os.environ.get("AWS_ALLOW_HTTP", "").lower() == "true"
    store = obstore.store.from_url(folder.for_delta_rs)
    impatient = obstore.store.from_url(
        folder.for_delta_rs,
        # Given any client option, obstore reads none from the environment.
        client_options={"timeout": patience, "allow_http": allows_http},
        retry_config={"retry_timeout": patience / 5},
    )

    def put(e_tag: str | None, through: obstore.store.ObjectStore = store) -> str | None:
        mode = {"e_tag": e_tag} if e_tag else "create"
        return obstore.put(through, NAME, uuid.uuid4().bytes, mode=mode)["e_tag"]  # type: ignore[arg-type]

    try:
        try:
            e_tag = put(None)
        except AlreadyExistsError:
            e_tag = put(_expired(store, folder))
    except (AlreadyExistsError, PreconditionError):
        raise _busy(folder) from None
    done, lost = threading.Event(), threading.Event()

    def renew() -> None:
        nonlocal e_tag
        renewed = time.monotonic()
        while not done.wait(LEASE_SECONDS / RENEWALS_PER_LEASE):
            began = time.monotonic()
            with suppress(BaseError, OSError):
                e_tag, renewed = put(e_tag, impatient), began
            if time.monotonic() - renewed > LEASE_SECONDS / 2 and not done.is_set():
                lost.set()
                return _thread.interrupt_main()

    keeper = threading.Thread(target=renew, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()
        if lost.is_set():
            raise FacesigError(f"{folder.shown}: its lock could not be renewed, so the run stopped")
        obstore.delete(store, NAME)


def _expired(store: obstore.store.ObjectStore, folder: Location) -> str | None:
    """Watch the lease for a whole term. Returns the tag to take it over by, if it is there."""
    try:
        e_tag, deadline = obstore.head(store, NAME)["e_tag"], time.monotonic() + LEASE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(LEASE_SECONDS / RENEWALS_PER_LEASE)
            if obstore.head(store, NAME)["e_tag"] != e_tag:
                raise _busy(folder)
    except FileNotFoundError:
        return None
    return e_tag
