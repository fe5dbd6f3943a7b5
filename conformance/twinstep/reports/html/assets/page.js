// Links that open a finding, and buttons that copy a command.
{
  const reveal = (id) => {
    const finding = document.getElementById(id);
    if (!finding?.matches("details")) return;
    finding.open = true;
    finding.querySelector("summary").focus({ preventScroll: true });
    finding.scrollIntoView();
  };

  const copy = async (button) => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: now copy it";
    }
  };

  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  addEventListener("click", ({ target }) => {
    if (target.matches(".copy")) copy(target);
    // A second click on one link changes no address.
    if (target.hash && target.hash === location.hash) setTimeout(reveal, 0, target.hash.slice(1));
  });
  reveal(location.hash.slice(1));
}
