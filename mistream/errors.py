"""The errors that mistream raises on purpose. Their messages name the cause and hold no speech."""


class MistreamError(Exception):
    """Something that the user can put right."""


class UsageError(MistreamError):
    """A wrong option, setting, model or device: nothing can be analysed."""


class InputError(MistreamError):
    """One record or file cannot be used; the others can."""
