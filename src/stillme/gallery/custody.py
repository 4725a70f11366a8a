"""Looking after the gallery as a whole: backups, moves, keys and a change of model."""

from stillme.gallery.core import Core


class Custody(Core):
    pass
