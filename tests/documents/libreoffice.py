"""Writes each Word file of the current folder as LibreOffice shows it, with bold text between stars.

It first accepts the changes of accepted.docx and rejects those of rejected.docx. It needs the system's Python.
"""

import os
import subprocess
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException

PIPE = f"pipe,name=parity{os.getpid()};urp;"
COMMANDS = {"accepted": ".uno:AcceptAllTrackedChanges", "rejected": ".uno:RejectAllTrackedChanges"}


def connect():
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(400):
        try:
            return resolver.resolve(f"uno:{PIPE}StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.3)
    raise TimeoutError("LibreOffice did not start.")


def shown(document):
    for paragraph in document.Text:
        runs = (f"**{run.String}**" if run.String and run.CharWeight > 100 else run.String for run in paragraph)
        yield "".join(runs)


profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
with subprocess.Popen(["soffice", "--headless", profile, f"--accept={PIPE}"]):
    context = connect()
    desktop, dispatcher = (
        context.ServiceManager.createInstanceWithContext(f"com.sun.star.frame.{name}", context)
        for name in ("Desktop", "DispatchHelper")
    )
    try:
        for path in sorted(Path.cwd().glob("*.docx")):
            document = desktop.loadComponentFromURL(path.as_uri(), "_blank", 0, (PropertyValue("Hidden", 0, True, 0),))
            if path.stem in COMMANDS:
                dispatcher.executeDispatch(document.CurrentController.Frame, COMMANDS[path.stem], "", 0, ())
            path.with_suffix(".txt").write_text("\n".join(shown(document)))
            document.close(True)
    finally:
        desktop.terminate()
