// Streamlit tells of a cut upload and of a dead server in words that help nobody, and has no setting for them.

const CUT_UPLOAD = "The upload was cut short, and nothing was changed. Remove the file, and give it again.";
const NO_SERVER = "The server cannot be reached. Keep this tab open: it holds your work until the server is back.";
const UPLOAD_ERRORS = "[data-testid=stFileChip] [role=alert], [data-testid=stTooltipErrorContent]";

// React owns these nodes, so only their text may change.
function reword(element, theirs, ours) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) if (theirs.test(texts.currentNode.data)) texts.currentNode.data = ours;
}

function explainOutages() {
  new MutationObserver(() => {
    for (const error of document.querySelectorAll(UPLOAD_ERRORS)) reword(error, /AxiosError/, CUT_UPLOAD);
    if (document.querySelector("[data-testid=stApp]").dataset.testConnectionState === "CONNECTED") return;
    for (const dialog of document.querySelectorAll("[role=dialog]")) reword(dialog, /Streamlit (still|server)|internet/, NO_SERVER);
  }).observe(document.body, { childList: true, characterData: true, subtree: true });
}
