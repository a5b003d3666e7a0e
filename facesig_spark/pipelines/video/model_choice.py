"""The face models, as the driver and its tasks agree on them."""

import os
from pathlib import Path
from typing import NamedTuple, Self

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import FacesigError
from facesig_spark.faces.models import Models, find_models
from facesig_spark.faces.networks import load_network
from facesig_spark.pipelines.video.gallery import refuse_another_model


class ModelChoice(NamedTuple):
    folder: str | None
    identifier: str

    @classmethod
    def of(cls, folder: str | Path | None) -> Self:
        """On the driver, so that a missing or damaged model stops the run before any task."""
        models = find_models(folder)
        for file in models:
            load_network(file)
        is_named = folder or os.environ.get("FACESIG_MODELS")
        return cls(str(models.embedder.parent) if is_named else None, models.identifier)

    @classmethod
    def of_catalogue(cls, catalogue: Catalogue, folder: str | Path | None) -> Self | None:
        """None for a catalogue that keeps no faces."""
        if not catalogue.keeps_faces:
            return None
        model = cls.of(folder)
        refuse_another_model(catalogue, model.identifier)
        return model

    def in_task(self) -> Models:
        models = find_models(self.folder)
        if models.identifier != self.identifier:
            raise FacesigError(
                f"an executor has the model {models.identifier}, and the driver {self.identifier}"
            )
        return models
