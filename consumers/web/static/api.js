// Requests to the process that served the page.

const PATIENCE = { GET: 8000, POST: 25_000 }; // ms; a label can wait 20 s for the broker

/** `status` is 0 if no answer came. `ours` says that the process refused, and not a proxy. */
const failure = (message, status, ours) => Object.assign(new Error(message), { status, ours });

/** Throws a `failure`, whose message can be shown. */
async function request(method, path, options = {}) {
  let response;
  try {
    // Relative, so that it works under a proxy's prefix, and without the address's credentials.
    const url = new URL(path, location.origin + location.pathname);
    response = await fetch(url, {
      method,
      signal: AbortSignal.timeout(PATIENCE[method]),
      ...options,
    });
  } catch {
    throw failure("The process does not answer.", 0, false);
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  const ours = typeof body?.error === "string";
  const message = ours ? body.error : `The answer had status ${response.status}.`;
  throw failure(message, response.status, ours);
}

export const get = (path, query = {}) => request("GET", `${path}?${new URLSearchParams(query)}`);

export const post = (path, body) =>
  request("POST", path, {
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** Wraps a request so that an answer, or a failure, is dropped if a later one was asked for. */
export function latestOnly(ask, show, fail = () => {}) {
  let latest = 0;
  return async () => {
    const mine = ++latest;
    await ask().then(
      (answer) => mine === latest && show(answer),
      (error) => mine === latest && fail(error),
    );
  };
}
