"""The one exception that users see."""


class UserError(Exception):
    """A fault that the user can mend. Its message names the place, the cause and the cure; no traceback is shown."""
