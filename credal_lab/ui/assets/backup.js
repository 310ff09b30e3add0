// This tab's copy of the workspace, for a server that forgets it. See sessions/backup.py.
// It lives in memory only: a browser writes its storage and large blobs to disk, and may restore them.

class Backup {
  clear() {
    Object.assign(this, { work: null, files: null, filesId: null, isUnsaved: false, cleared: {} });
  }

  async ask(part) {
    const answer = await fetch(`${this.path}/${part}`, { headers: { "X-Credal-Tab": this.secret }, cache: "no-store" });
    if (!answer.ok) throw new Error(answer.statusText);
    return answer;
  }

  // After a run, and beside it. The files come only when they have changed.
  async renew() {
    this.isDue = true;
    if (this.renewing) return;
    this.renewing = true;
    while (this.isDue) {
      this.isDue = false;
      await this.fetchParts().catch(() => {}); // Without a server, the last copy is the one to keep.
    }
    this.renewing = false;
  }

  async fetchParts() {
    const cleared = this.cleared;
    const work = await (await this.ask("work")).text();
    const { files: filesId, is_unsaved: isUnsaved } = JSON.parse(work);
    if (cleared !== this.cleared) return;
    Object.assign(this, { work, isUnsaved });
    if (filesId === this.filesId) return;
    this.files = this.filesId = null;
    const files = filesId ? await (await this.ask("files")).arrayBuffer() : null;
    if (cleared === this.cleared) Object.assign(this, { files, filesId });
  }
}
