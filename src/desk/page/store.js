// What the server knows, with the records that it has yet to save on top.

import { $, plural } from './dom.js';

const POLL_MS = 1500;
const kept = (storage, key, otherwise) => JSON.parse(storage.getItem(key)) ?? otherwise;

export const desk = {
  head: null,
  rows: new Map(),
  /** They outlast a reload, and are sent until the server has them on its disk. */
  pending: kept(sessionStorage, 'pending', []),
  course: kept(sessionStorage, 'course', null),
  /** Why the pending records are not saved. */
  trouble: null,
  /** Counts the gradings. Students' files may differ from one to the next. */
  edition: 0,
  onchange() {},
  /** Writes what is half typed. */
  onleave() {},
};

/** Whom and what this marker marks, and how the desk looks. */
export const choices = { share: '1/1', part: '', blind: false, layout: 0, keys: [] };
export function choose(changes) {
  localStorage.setItem(desk.course, JSON.stringify(Object.assign(choices, changes)));
  desk.onchange();
}

/** The address's two secrets: the token, which the page sends, and the proof, which it never does. */
let secrets = '';
let since = 0;
// A desk that starts again has a new token. Its tabs tell those that wait.
const tabs = new BroadcastChannel('token');
function take(text) {
  if (!/^[0-9a-f]{64}$/.test(text) || text === secrets) return;
  [secrets, since] = [text, 0];
  history.replaceState(null, '', '#' + secrets);
  sync();
}

class Gone extends Error {}

async function post(body) {
  const [headers, proof] = [{ Authorization: 'Bearer ' + secrets.slice(0, 32) }, secrets.slice(32)];
  const answer = await fetch('/call', { method: 'POST', headers, body: JSON.stringify(body) })
    .catch(() => { throw new Gone('The desk is not running.'); });
  if (!proof) throw Error('Open the address that “autograde mark” has printed.');
  if (answer.headers.get('Desk-Proof') !== proof) throw new Gone('What answers here is not this tab’s desk.');
  if (!answer.ok) throw Error(await answer.text());
  return answer;
}

/** Anybody can take the port of a desk that has stopped. They are told nothing, and not believed. */
export async function call(body) {
  await post({ call: 'hello' });
  return post(body);
}

let running = null;
let isDue = false;
/** One call at a time, so that records arrive in order. */
export function sync() {
  isDue = true;
  return running ??= (async () => {
    try {
      while (isDue) { isDue = false; await exchange(); }
    } finally { running = null; }
  })();
}

let wasGone = false;
let isLeaving = false;
/** A reload would run whatever page the port then serves, so the tab waits at an address of its own. */
function leave() {
  desk.onleave();
  if (isLeaving || !keepPending()) return;
  const [page, count] = [$('stopped').cloneNode(true), desk.pending.length];
  const note = page.content.getElementById('unsaved');
  Object.assign(note.dataset, { secrets, course: desk.course, count });
  note.textContent = count ? `${plural(count, 'change')} not saved yet. Keep this tab open.` : 'All that was marked here is saved.';
  isLeaving = true;
  location.replace(URL.createObjectURL(new Blob(['<!DOCTYPE html>', page.innerHTML], { type: 'text/html' })));
}

async function exchange() {
  const [records, before, asked] = [desk.pending.slice(0, 500), desk.trouble, secrets];
  try {
    if (!records.length && !desk.head) desk.course = null;
    const [status, changes] = await (await call({ call: 'sync', course: desk.course, since, records })).json();
    if (asked !== secrets) return;
    desk.trouble = status.unsaved;
    if (!status.unsaved) desk.pending.splice(0, records.length);
    isDue ||= !status.unsaved && desk.pending.length > 0;
    if (!desk.head) Object.assign(choices, kept(localStorage, status.course, {}));
    desk.course = status.course;
    wasGone = false;
    tabs.postMessage({ secrets, course: desk.course });
    keepPending();
    if (changes) {
      if (since < changes.head.first_version) [desk.rows, desk.edition] = [new Map(), desk.edition + 1];
      for (const row of changes.rows) desk.rows.set(row.id, row);
      [desk.head, since] = [changes.head, changes.head.version];
    } else if (!records.length && before === desk.trouble) return;
  } catch (error) {
    desk.trouble = error.message;
    // A single call also fails when the marker goes to another page.
    if (error instanceof Gone && wasGone && asked === secrets) leave();
    wasGone = error instanceof Gone;
  }
  desk.onchange();
}

function keepPending() {
  try {
    sessionStorage.setItem('course', JSON.stringify(desk.course));
    sessionStorage.setItem('pending', JSON.stringify(desk.pending));
    return true;
  } catch {
    // They are still in memory, and leaving the page asks first.
    return false;
  }
}

/** Sorts by time, so that the rubric's oldest items come first. */
export function newId() {
  const random = crypto.getRandomValues(new Uint32Array(2));
  return Date.now().toString(36) + '-' + [...random].map(it => it.toString(36)).join('');
}

/** `replaces` are the ids of what the marker has seen. With no row, it is about the rubric. */
export function write(row, says, replaces) {
  const record = { id: newId(), by: desk.head.marker, student: row?.id, work: row?.work, says, replaces };
  desk.pending.push(record);
  keepPending();
  // After the key's other records, and after the next student is asked for.
  queueMicrotask(() => { desk.onchange(); sync(); });
  return record.id;
}

/** A row as it is now. The one that a button was drawn with may be older. */
export const current = row => desk.rows.get(row.id) ?? row;

export const isPending = row => desk.pending.some(it => it.student === row.id);

/** The student's standing records of one kind: part, comment or review. */
export function records(row, kind) {
  const own = desk.pending.filter(it => it.student === row.id);
  const gone = new Set(own.flatMap(it => it.replaces));
  return [...row.records, ...own].filter(it => it.says?.[kind] && !gone.has(it.id) && gone.add(it.id));
}

/** Entries of `{versions, records}`. */
export function rubric() {
  let entries = desk.head.rubric;
  for (const { id, student, says, replaces } of desk.pending) {
    if (student != null) continue;
    const at = entries.findIndex(it => it.versions[0].key === says?.item.key || replaces.includes(it.records[0]));
    // What autograde.toml has for the item comes back with the server's answer.
    if (!says && entries[at]?.versions[0].points_in_settings != null) continue;
    const entry = says ? [{ versions: [says.item], records: [id] }] : [];
    entries = at < 0 ? [...entries, ...entry] : entries.toSpliced(at, 1, ...entry);
  }
  return entries;
}

/** The item on each number key, or null. An item keeps its number, whatever others add or delete. */
export function itemKeys() {
  const all = rubric().map(it => it.versions[0].key);
  const keys = choices.keys.map(it => all.includes(it) ? it : null);
  for (const key of all) if (!keys.includes(key)) keys[[...keys, null].indexOf(null)] = key;
  if (JSON.stringify(keys) !== JSON.stringify(choices.keys)) choose({ keys });
  return keys;
}

export function start() {
  tabs.onmessage = ({ data }) => data.course === desk.course && desk.trouble && take(data.secrets);
  addEventListener('beforeunload', event => {
    desk.onleave();
    if (desk.pending.length && !isLeaving) event.preventDefault();
  });
  addEventListener('hashchange', () => take(location.hash.slice(1)));
  addEventListener('focus', sync);
  setInterval(sync, POLL_MS);
  take(location.hash.slice(1));
  if (!secrets) sync();
}
