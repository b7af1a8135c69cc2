"""Hide personal data, and give it back.

``redactor`` is the public interface. ``finder`` decides what to hide, from ``coverage`` (a model's
probabilities), ``forms`` (what can be checked), ``scripts`` and ``repeats``. ``stand_ins`` chooses
what takes its place, ``key`` remembers that, and ``restoring`` undoes it.
"""
