// Links that open a finding, and buttons that copy a command.
{
  const COPIED_MILLISECONDS = 2000;

  const reveal = (id) => {
    const finding = document.getElementById(id);
    if (!finding?.matches("details")) return;
    for (let each = finding; each; each = each.parentElement.closest("details")) each.open = true;
    finding.querySelector("summary").focus({ preventScroll: true });
    finding.scrollIntoView();
  };

  const forgetCopies = () => {
    for (const button of document.querySelectorAll(".copy")) {
      button.textContent = "Copy the command";
    }
  };

  const copy = async (button) => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
      setTimeout(forgetCopies, COPIED_MILLISECONDS);
    } catch {
      button.textContent = "Selected: now copy it";
    }
  };

  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  addEventListener("click", ({ target }) => {
    forgetCopies();
    if (target.matches(".copy")) copy(target);
    // A second click on one link changes no address.
    if (target.hash && target.hash === location.hash) setTimeout(reveal, 0, target.hash.slice(1));
  });
  reveal(location.hash.slice(1));
}
