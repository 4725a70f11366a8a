"""The one facade. Each part orders the steps of one kind of work; none holds maths or SQL.

A part keeps no state. It declares which it needs of the `Database` and the `Cache`.
"""

from stillme.gallery.access import Access
from stillme.gallery.checking import Checking
from stillme.gallery.enrolment import Enrolling
from stillme.gallery.learning import Learning
from stillme.gallery.logs import Logs
from stillme.gallery.opening import Opening
from stillme.gallery.oversight import Oversight
from stillme.gallery.receivers import Receivers
from stillme.gallery.recognition import Recognising
from stillme.gallery.reembedding import Reembedder
from stillme.gallery.reports import Reporting
from stillme.gallery.restoring import Restoring
from stillme.gallery.roster import Roster
from stillme.gallery.samples import Sample
from stillme.gallery.sources import Sources
from stillme.store.audit import acting_as

__all__ = ["Gallery", "Sample", "acting_as"]


class Gallery(
    Opening,
    Enrolling,
    Recognising,
    Learning,
    Oversight,
    Roster,
    Reporting,
    Logs,
    Restoring,
    Checking,
    Reembedder,
    Sources,
    Receivers,
    Access,
):
    """People, their templates, recent sightings, updates and settings, in one database.

    It is safe to share between threads, and several processes may open the same one.

    >>> with Gallery(":memory:", model="external:mine", threshold=0.8) as gallery:
    ...     _ = gallery.enroll("Ada", [1.0, 0.0, 0.1])
    ...     gallery.verify("Ada", [0.9, 0.1, 0.1]).person
    'Ada'
    """
