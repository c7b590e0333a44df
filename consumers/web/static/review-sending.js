// Sends a label or an undo, and finds out what became of it.

import { get, post as send } from "./api.js";
import { excerpt, isAwaiting, tell } from "./review-message.js";

export const labelNow = async ({ id, text }) =>
  (await send("page/review/find", { id, text })).given;

/**
 * Returns "saved", "refused" or "unsure". Only the process's own refusal shows that nothing was
 * written: a proxy's error or a silence does not. `onSaved` gets the post's new label, perhaps late.
 */
export async function change(path, post, fields, onSaved) {
  let sent = false;
  try {
    if (document.body.classList.contains("disconnected")) await get("api/status");
    sent = true;
    onSaved((await send(path, { id: post.id, text: post.text, ...fields })).label);
    return "saved";
  } catch (error) {
    if (sent && (!error.ours || error.status === 504)) {
      awaitOutcome(post, onSaved, error.ours ? "The training stream is silent." : error.message);
      return "unsure";
    }
    const isOutage = !sent || error.status === 503;
    const again = () => tell(["The process is back. Please do that again."]);
    tell([`✕ Not saved. ${error.message}`], "failed", isOutage ? again : null);
    return isOutage ? "unsure" : "refused";
  }
}

/** Asks the process what it has, for as long as the line is about this change. */
function awaitOutcome(post, onSaved, cause) {
  const before = post.given;
  const doubt = (text) => tell([`? Not confirmed${text}`, excerpt(post)], "unsure", check);
  let isMissing = false;
  async function check() {
    const given = await labelNow(post).catch(() => undefined);
    if (given === undefined || !isAwaiting(check)) return;
    if (given !== before) onSaved(given);
    else if (!isMissing) doubt(": it has not arrived so far. It is safe to do it again");
    isMissing = true;
  }
  doubt(`. ${cause} It may have been saved; the page will find out`);
}
