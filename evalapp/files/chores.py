"""What a worker does for files, beside its runs."""

from evalapp.files.imports.journal.all_or_nothing import take_back_killed_imports
from evalapp.files.jobs.working import make_exports, make_reports
from evalapp.files.question_sets.drafting import draft_questions
from evalapp.files.uploads.loading import load_uploads

CHORES = (load_uploads, draft_questions, take_back_killed_imports, make_reports, make_exports)
