"""Everything held on a subject as one JSON document, and back."""

from lifecycle.export.load import Loaded, load_export
from lifecycle.export.shapes import FORMAT
from lifecycle.export.write import export_subject

__all__ = ["FORMAT", "Loaded", "export_subject", "load_export"]
