"""Who is who: the one rule for folders, lists, tables and feature files.

A label or a name says who an image shows. Without one, its folders do. Within one source, two
folders or two labels are two people. The cells of a column are compared by `cell_key`, and names
from different sources by `person_key`.
"""

from face_io.people.folders import (
    folder_names,
    folder_people,
    folders_of,
    is_no_name,
    is_occasion,
    people_of,
    require_told_apart,
)
from face_io.people.names import NOBODY, find_people, named_people, person_key

__all__ = [
    "NOBODY",
    "find_people",
    "folder_names",
    "folder_people",
    "folders_of",
    "is_no_name",
    "is_occasion",
    "named_people",
    "people_of",
    "person_key",
    "require_told_apart",
]
