"""What a worker does for files: the tasks that a message starts, and the chores that it repeats."""

from evalapp.files.imports.journal.all_or_nothing import take_back_killed_imports
from evalapp.files.jobs.ordering import delete_expired_jobs
from evalapp.files.jobs.working import a_report_waits, an_export_waits, make_exports, make_reports
from evalapp.files.question_sets.drafting import a_passage_waits, draft_questions
from evalapp.files.uploads import staging
from evalapp.files.uploads.loading import an_upload_waits, load_uploads
from evalapp.work.tasks import TaskName, TaskSpec

TASKS = (
    TaskSpec(TaskName.IMPORTS, load_uploads, an_upload_waits),
    TaskSpec(TaskName.EXPORTS, make_exports, an_export_waits),
    TaskSpec(TaskName.REPORTS, make_reports, a_report_waits),
    TaskSpec(TaskName.QUESTIONS, draft_questions, a_passage_waits),
)
CHORES = (take_back_killed_imports, delete_expired_jobs, staging.sweep)
