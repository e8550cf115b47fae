"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something given cannot be used. The message names the cause in one line.

    `field` is the path of the spec's field at fault, such as "background.uncertainty", or "".
    """

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field
