"""The site. Each view parses a request, calls one function below it, and renders a page.

Each risk, and its guard:

- Seeing what is not yours. Each route declares its roles, and one that does not is closed. The
  URLs of students' pages name no student. The tests try every route as each role.
- A stolen or scanned link. It works once, for an hour. Opening it only shows a button. Only its
  hash is stored.
- A forgotten session. It ends after 14 days, on signing out, or when the person leaves the class
  list or the staff, or their address changes.
- Finding out who is enrolled. The form answers alike for every address. It takes 4 tries for an
  address, and 40 from one computer, in 15 minutes.
- Other sites, and students' text. CSRF tokens from Flask-WTF; cookies and a content security
  policy from Flask-Talisman. Nothing is loaded from other hosts.
- Large uploads. They are refused by their stated length: 50 MB for a hand-in, and 500 MB for a
  download. A student can have 5 attempts waiting.
- Student code. It always runs in a sandbox, and never in a request.
- A kill. A receipt is given only after the work is on disk. Grading and mailing go on at the next
  start, and no email is sent twice.
"""
