// Builds elements. Strings only ever become text nodes, so users' text cannot become markup.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Record<string, unknown>} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** A user's text, whose direction marks cannot turn round the text beside it. @param {string} text */
export function quoted(text) {
  return h("bdi", {}, text);
}

/** @param {Child[]} words */
export function empty(...words) {
  return h("p", { className: "empty" }, ...words);
}

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows, className = "") {
  const head = h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = rows.map((row) => h("tr", {}, ...row.map((cell) => h("td", {}, cell))));
  return h("table", { className }, h("thead", {}, head), h("tbody", {}, ...body));
}

/**
 * Makes an element hold these children. It keeps the nodes that have not changed, and with them
 * the focus, the selection and a click that is under way.
 *
 * @param {Element} parent @param {Node[]} children
 */
export function fill(parent, ...children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(child);
    } else if (old instanceof Element && old.cloneNode().isEqualNode(child.cloneNode())) {
      fill(old, ...child.childNodes);
    } else if (!old.isEqualNode(child)) {
      old.replaceWith(child);
    }
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

let noticeTimer = 0;

/** Shows what became of an action for a while. @param {string} text */
export function notify(text) {
  const notice = byId("notice");
  notice.textContent = text;
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => {
    notice.hidden = true;
  }, 8000);
}

/**
 * A button that is off while its action runs. The action returns what to tell the user.
 *
 * @param {string} label @param {() => Promise<string>} action @param {() => void} refresh
 */
export function actionButton(label, action, refresh) {
  const button = h("button", { type: "button", hidden: true }, label);
  button.addEventListener("click", async () => {
    button.disabled = true;
    const outcome = await action().catch((error) => `${label} failed: ${error.message}`);
    if (outcome) notify(outcome);
    button.disabled = false;
    refresh();
  });
  return button;
}
