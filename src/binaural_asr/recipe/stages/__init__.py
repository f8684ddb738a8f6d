"""One module a step. Each has:

items(step): the step's work as a list of JSON values, one for each part.
work(step, item, number, out): makes one part's files in `out`, inside a job.
finish(step, parts, out): optional; makes the output from the parts' folders. By default their files are gathered.

`items` and `finish` run in the submitting process, so heavy imports wait inside `work`.
"""
