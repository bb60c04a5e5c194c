// Calls to the node that served the page.

const TIMEOUT_MS = 8000;

export class CallError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** The token lasts as long as the tab. A cookie would go along with other sites' requests. */
export const token = {
  get: () => sessionStorage.getItem("token") ?? "",
  set: (/** @type {string} */ value) => sessionStorage.setItem("token", value),
};

/** @param {string} method @param {object} request @returns {Promise<any>} */
export async function call(method, request) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  const { ok, body } = await send(method, {
    method: "POST",
    headers,
    body: JSON.stringify(request),
  });
  if (!ok) throw new CallError(body.code, body.message);
  return body;
}

/** Why the node is not ready, or "" if it is. @returns {Promise<string>} */
export async function problem() {
  return (await send("health/ready", {})).body.reason ?? "";
}

/** @param {string} path @param {RequestInit} options */
async function send(path, options) {
  try {
    const response = await fetch(`./${path}`, {
      ...options,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { ok: response.ok, body: await response.json() };
  } catch {
    throw new CallError("unavailable", "This node does not answer.");
  }
}
