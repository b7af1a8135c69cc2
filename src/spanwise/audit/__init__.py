"""What is wrong with labelled data, found before any training."""

from spanwise.audit.mistakes import rank
from spanwise.audit.report import Audit, Case, Count, Dispute, Finding, Summary, Suspect
from spanwise.audit.survey import survey

__all__ = ["Audit", "Case", "Count", "Dispute", "Finding", "Summary", "Suspect", "rank", "survey"]
