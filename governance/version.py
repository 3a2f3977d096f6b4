"""The release number, and those of the libraries in use."""

__version__ = "3.0.0"


def installed_version(distribution: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
