"""Code that runs inside the student process.

It uses the standard library only and holds no secret. Student code can rewrite all of it, so
nothing that it reports is trusted for more than "this is the student's answer".
"""

import os

NO_SETTINGS = os.path.join(os.path.dirname(__file__), "pytest.ini")
