// What the server knows, with the records that it has yet to save on top.
//
// A row is a student, as `Row` in live_marks.rs. A record is as `Record` in the grades crate: what
// it `says` is one of `{item}`, `{part}`, `{comment}` and `{review}`, or null.

import { $, plural } from './dom.js';

const POLL_MS = 1500;
const MAX_RECORDS_PER_CALL = 500;

const load = (storage, key, otherwise) => JSON.parse(storage.getItem(key)) ?? otherwise;

export const desk = {
  /** All that the server has sent besides the rows. */
  head: null,
  /** By student id. */
  rows: new Map(),
  /** The records that the server does not yet have on its disk. They outlast a reload. */
  pending: load(sessionStorage, 'pending', []),
  /** Stands for the assignment and the marker. */
  course: load(sessionStorage, 'course', null),
  /** Why the pending records are not saved. */
  saveError: null,
  /** The id of the student on screen. */
  shownId: null,
  /** Whom the other markers have open, as pairs of a student's id and a marker's name. */
  others: [],
  /** Counts the gradings. Students' files may differ from one to the next. */
  grading: 0,
  /** Draws the page again. */
  onchange() {},
  /** Saves what is half typed. */
  onleave() {},
};

export const allRows = () => [...desk.rows.values()];

/** Whom and what this marker marks, and how the desk looks. */
export const preferences = { share: '1/1', part: '', blind: false, layout: 0, sizes: {}, zoom: 100, keys: [] };

export function setPreferences(changes) {
  Object.assign(preferences, changes);
  localStorage.setItem(desk.course, JSON.stringify(preferences));
  desk.onchange();
}

// Talking to the server

/** The address's two secrets: the token, which the page sends, and the proof, which it never does. */
let secrets = '';
/** The server's version of what the page has. */
let version = 0;
/** A desk that starts again has new secrets. The tab that has them tells the others. */
const tabs = new BroadcastChannel('token');

/** Stands for this tab, also after a reload. */
const tabId = sessionStorage.getItem('tab') ?? newId();
sessionStorage.setItem('tab', tabId);

/** An entry in the history that the page has made itself may be from before a restart. */
function useSecretsOfAddress() {
  const latest = history.state && sessionStorage.getItem('secrets');
  useSecrets(latest ?? location.hash.slice(1));
  if (secrets) history.replaceState(history.state, '', '#' + secrets);
}

function useSecrets(text) {
  if (!/^[0-9a-f]{64}$/.test(text) || text === secrets) return;
  secrets = text;
  version = 0;
  sessionStorage.setItem('secrets', secrets);
  history.replaceState(history.state, '', '#' + secrets);
  sync();
}

class DeskGone extends Error {}

async function post(body) {
  const headers = { Authorization: 'Bearer ' + secrets.slice(0, 32) };
  const proof = secrets.slice(32);
  const answer = await fetch('/call', { method: 'POST', headers, body: JSON.stringify(body) })
    .catch(() => { throw new DeskGone('The desk is not running.'); });
  if (!proof) throw Error('Open the address that “autograde mark” has printed.');
  if (answer.headers.get('Desk-Proof') !== proof) throw new DeskGone('What answers here is not this tab’s desk.');
  if (!answer.ok) throw Error(await answer.text());
  return answer;
}

/** Anybody can take the port of a desk that has stopped, so the server first proves that it is the desk. */
export async function call(body) {
  await post({ call: 'hello' });
  return post(body);
}

let syncing = null;
let isSyncDue = false;

/** Sends the pending records and fetches changes. It makes one call at a time, so that records arrive in order. */
export function sync() {
  isSyncDue = true;
  syncing ??= syncWhileDue();
  return syncing;
}

async function syncWhileDue() {
  try {
    while (isSyncDue) {
      isSyncDue = false;
      await exchange();
    }
  } finally {
    syncing = null;
  }
}

let wasGone = false;

async function exchange() {
  const sent = desk.pending.slice(0, MAX_RECORDS_PER_CALL);
  const status = () => JSON.stringify([desk.saveError, desk.others]);
  const earlierStatus = status();
  const usedSecrets = secrets;
  try {
    if (!sent.length && !desk.head) desk.course = null;
    const showing = desk.shownId == null ? null : [tabId, desk.shownId];
    const answer = await call({ call: 'sync', course: desk.course, since: version, records: sent, showing });
    const [newStatus, changes] = await answer.json();
    if (usedSecrets !== secrets) return;
    wasGone = false;
    applyStatus(newStatus, sent);
    if (changes) applyChanges(changes);
    else if (!sent.length && earlierStatus === status()) return;
  } catch (error) {
    desk.saveError = error.message;
    const isGone = error instanceof DeskGone;
    // One failure proves nothing, as a call also fails when the marker goes to another page.
    if (isGone && wasGone && usedSecrets === secrets) showStoppedPage();
    wasGone = isGone;
  }
  desk.onchange();
}

function applyStatus({ course, unsaved, others }, sent) {
  desk.others = others;
  desk.saveError = unsaved;
  if (!unsaved) {
    desk.pending.splice(0, sent.length);
    if (desk.pending.length) isSyncDue = true;
  }
  if (!desk.head) Object.assign(preferences, load(localStorage, course, {}));
  desk.course = course;
  tabs.postMessage({ secrets, course });
  storePending();
}

function applyChanges({ head, rows }) {
  if (version < head.first_version) {
    desk.rows = new Map();
    desk.grading += 1;
  }
  for (const row of rows) desk.rows.set(row.id, row);
  desk.head = head;
  version = head.version;
}

let isLeaving = false;

/** A reload would run whatever page the port then serves, so the tab waits at an address of its own. */
function showStoppedPage() {
  desk.onleave();
  if (isLeaving || !storePending()) return;
  const page = $('stopped').cloneNode(true);
  const count = desk.pending.length;
  const note = page.content.getElementById('unsaved');
  Object.assign(note.dataset, { secrets, course: desk.course, count });
  note.textContent = count
    ? `${plural(count, 'change')} not saved yet. Keep this tab open.`
    : 'All that was marked here is saved.';
  isLeaving = true;
  location.replace(URL.createObjectURL(new Blob(['<!DOCTYPE html>', page.innerHTML], { type: 'text/html' })));
}

/** Returns whether the browser had room for them. */
function storePending() {
  try {
    sessionStorage.setItem('course', JSON.stringify(desk.course));
    sessionStorage.setItem('pending', JSON.stringify(desk.pending));
    return true;
  } catch {
    // They are still in memory, and leaving the page asks first.
    return false;
  }
}

export function connect() {
  tabs.onmessage = ({ data }) => {
    if (data.course === desk.course && desk.saveError) useSecrets(data.secrets);
  };
  addEventListener('beforeunload', event => {
    desk.onleave();
    if (desk.pending.length && !isLeaving) event.preventDefault();
  });
  addEventListener('hashchange', useSecretsOfAddress);
  addEventListener('focus', sync);
  setInterval(sync, POLL_MS);
  useSecretsOfAddress();
  if (!secrets) sync();
}

// Records

/** Ids sort by time, so that the rubric's oldest items come first. */
export function newId() {
  const random = [...crypto.getRandomValues(new Uint32Array(2))];
  return Date.now().toString(36) + '-' + random.map(number => number.toString(36)).join('');
}

/** `replaces` are the ids of what the marker has seen. With no row, it is about the rubric. Returns its id. */
export function write(row, says, replaces) {
  const record = { id: newId(), by: desk.head.marker, student: row?.id, work: row?.work, says, replaces };
  desk.pending.push(record);
  storePending();
  // This waits for the key's other records, and for the request for the next student.
  queueMicrotask(() => {
    desk.onchange();
    sync();
  });
  return record.id;
}

/** A row as it is now. The one that a button was drawn with may be older. */
export const latestRow = row => desk.rows.get(row.id) ?? row;

export const hasPending = row => desk.pending.some(record => record.student === row.id);

/** The student's records of one kind that nothing has replaced. The kind is 'part', 'comment' or 'review'. */
export function records(row, kind) {
  const pending = desk.pending.filter(record => record.student === row.id);
  const skipped = new Set(pending.flatMap(record => record.replaces));
  const found = [];
  for (const record of [...row.records, ...pending]) {
    if (!record.says?.[kind] || skipped.has(record.id)) continue;
    // A record can be both saved and still pending.
    skipped.add(record.id);
    found.push(record);
  }
  return found;
}

/** An entry of the rubric has several versions only if markers changed it without seeing each other. */
export const itemOf = entry => entry.versions[0];

export const findEntry = (entries, key) => entries.find(entry => itemOf(entry).key === key);

/** The rubric's entries, as `{versions, records}`. */
export function rubric() {
  let entries = desk.head.rubric;
  for (const { id, student, says, replaces } of desk.pending) {
    if (student != null) continue;
    const index = entries.findIndex(entry => itemOf(entry).key === says?.item.key || replaces.includes(entry.records[0]));
    // What autograde.toml has for the item comes back with the server's answer.
    if (!says && index >= 0 && itemOf(entries[index]).points_in_settings != null) continue;
    const replacement = says ? [{ versions: [says.item], records: [id] }] : [];
    entries = index < 0 ? [...entries, ...replacement] : entries.toSpliced(index, 1, ...replacement);
  }
  return entries;
}

/** For each number key, the key of its rubric item, or null. An item keeps its number, whatever others add or delete. */
export function itemKeys() {
  const existing = rubric().map(entry => itemOf(entry).key);
  const keys = preferences.keys.map(key => existing.includes(key) ? key : null);
  for (const key of existing) {
    if (keys.includes(key)) continue;
    const free = keys.indexOf(null);
    keys[free < 0 ? keys.length : free] = key;
  }
  if (JSON.stringify(keys) !== JSON.stringify(preferences.keys)) setPreferences({ keys });
  return keys;
}
