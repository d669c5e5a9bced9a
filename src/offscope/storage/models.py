"""Saving and opening a model, of this format or an earlier one."""

from pathlib import Path

from offscope.errors import ModelError, OffscopeError
from offscope.storage.folder import FORMAT, read_folder, write_folder
from offscope.support.threads import one_blas_thread
from offscope.training.model import Model


def save_model(model: Model, folder: Path) -> None:
    write_folder(model.state(), folder)


def load_model(folder: Path) -> Model:
    try:
        version, state = read_folder(folder)
        if version == FORMAT:
            return Model.restore(state)
        from offscope.storage.format_1 import migrate

        with one_blas_thread():
            return migrate(state)
    except (OffscopeError, ImportError, MemoryError):
        raise
    except OSError as error:
        raise ModelError(f"Cannot read the model in {folder}: {error}.") from error
    except Exception as error:  # each library that reads a file has errors of its own
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ModelError(
            f"The model in {folder} is damaged: {cause}. Copy or train it again."
        ) from error
