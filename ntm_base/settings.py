"""The base of every group of settings: frozen, checked, and refused with a plain message."""

from copy import deepcopy
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from ntm_base.messages import Place, UserError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, data: Any, place: Place | None = None) -> Self:
        """Settings from data that a user supplied."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"])) or cls.__name__
            raise UserError(
                "the setting {name} is not valid: {reason}.", place, name=name, reason=first["msg"]
            ) from None

    def changed(self, changes: dict[str, Any]) -> Self:
        """A copy with some values replaced. A dotted name reaches inside: `machine.rows`."""
        data = self.model_dump()
        for name, value in changes.items():
            *parents, last = name.split(".")
            group = data
            for parent in parents:
                if not isinstance(group.get(parent), dict):
                    group[parent] = {}
                group = group[parent]
            group[last] = deepcopy(value)  # a later dotted name must not change the caller's
        return self.checked(data)
