"""Saving and opening a model, of this format or an earlier one."""

from pathlib import Path

from offscope.errors import ModelError
from offscope.storage.folder import FORMAT, read_folder, write_folder
from offscope.training.model import Model


def save_model(model: Model, folder: Path) -> None:
    write_folder(model.state(), folder)


def load_model(folder: Path) -> Model:
    version, state = read_folder(folder)
    try:
        if version == FORMAT:
            return Model.restore(state)
        from offscope.storage.format_1 import migrate

        return migrate(state)
    except KeyError as error:
        raise ModelError(
            f"The model in {folder} is damaged: it has no {error}. Copy or train it again."
        ) from error
