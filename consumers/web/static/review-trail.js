// The posts that this tab has shown, in order, so that Back and Forward retrace them.

const REMEMBERED = 1000;

const posts = [];
let position = 0; // one past the last post while the next is awaited

export const current = () => posts[position] ?? null;
export const canGoBack = () => position > 0;

export function back() {
  position = Math.max(position - 1, 0);
}

export function forward() {
  position = Math.min(position + 1, posts.length);
}

/** Shows a post now. The one that it interrupts comes next. */
export function insert(post) {
  const known = posts.findIndex((each) => each.text === post.text);
  if (known >= 0) {
    posts.splice(known, 1);
    if (known < position) position -= 1;
  }
  posts.splice(position, 0, post);
  if (posts.length > REMEMBERED && position > 0) {
    posts.shift();
    position -= 1;
  }
}

export function goTo(post) {
  const known = posts.findIndex((each) => each.text === post.text);
  if (known < 0) insert(post);
  else position = known;
}
