"""Find faults in labelled data before training: the checks behind ``spanwise check``."""

from spanwise.labelling.audit.label_errors import rank
from spanwise.labelling.audit.report import Audit, Count, Disagreement, Finding, Summary, Suspect
from spanwise.labelling.audit.survey import survey

__all__ = ["Audit", "Count", "Disagreement", "Finding", "Summary", "Suspect", "rank", "survey"]
