// A run is waiting for this part of the tab's backup.

export default async function ({ data: { path, part, secret, attempt } }) {
  if (window.credalAttempt === attempt) return;
  window.credalAttempt = attempt;
  const put = (body) => fetch(`${path}/${part}`, { method: "PUT", headers: { "X-Credal-Tab": secret }, body }).catch(() => {});
  // If a proxy refuses the files, the run must still hear that none are coming.
  if (!(await put(window.credalTab?.backup[part] ?? ""))?.ok) put("");
}
