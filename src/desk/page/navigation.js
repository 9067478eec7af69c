// Which student is on screen, and going to another.

import { finish, noteSeenItems } from './actions.js';
import { closeEditor, showComments } from './comments.js';
import { $, clickEnded, toast } from './dom.js';
import { returnToInvalidMark } from './mark-field.js';
import { needsMarking, partsOf } from './parts.js';
import { masker, ownStudents, presenceNote } from './roster.js';
import { allRows, desk, preferences, rubric, setPreferences } from './store.js';
import { fetchView, showWork } from './work.js';

/** Nobody reads a student's work in less. */
const GLANCE_MS = 600;

/** The id of the student who is on the way. */
let wantedId = null;
/** What `viewKey` gave when the files on screen were drawn. */
let shownViewKey = null;
let hasFiles = false;
let maskNames = text => text;
/** Until then, “Done” is taken for a repeat of the key or click that brought this student. */
let unseenUntil = 0;

/** The files on screen must be drawn again when this changes. */
const viewKey = () => `${desk.grading} ${preferences.blind}`;

/** Keys are for this student, also while the next one is on the way. */
export const shownRow = () => desk.rows.get(desk.shownId);
export const isLoading = () => wantedId != null;

/** Takes the names of the student on screen out of a text, while names are hidden. */
export const mask = text => maskNames(text);

/** Any input but “Done” shows that the marker has seen the student. */
export function noteStudentSeen() {
  unseenUntil = 0;
}

export const toggleNames = () => setPreferences({ blind: !preferences.blind });

export async function goTo(id) {
  closeEditor();
  wantedId = id;
  const keyAtStart = viewKey();
  const view = await fetchView(id).catch(error => error);
  await clickEnded();
  if (wantedId !== id) return;
  wantedId = null;
  if (id !== desk.shownId && returnToInvalidMark()) return noteInHistory();
  if (keyAtStart !== viewKey()) return desk.rows.has(id) ? goTo(id) : desk.onchange();
  if (view instanceof Error) return toast(view.message);
  show(id, view);
  for (const next of [nextUnmarked(), neighbour(1)]) {
    if (next) fetchView(next.id);
  }
}

function show(id, view) {
  closeEditor();
  if (!$('dialog').open) $('code').focus();
  if (desk.shownId != null && id !== desk.shownId) unseenUntil = performance.now() + GLANCE_MS;
  desk.shownId = id;
  shownViewKey = viewKey();
  hasFiles = view.files.length > 0;
  sessionStorage.setItem('student', id);
  noteInHistory();
  maskNames = masker(shownRow());
  noteSeenItems(shownRow());
  const onfiles = () => showComments(shownRow(), { filesChanged: true });
  showWork(id, view, { mask: maskNames, isBlind: preferences.blind, onfiles });
  onfiles();
  desk.onchange();
}

/** Gives the student on screen an entry in the browser's history, for Back and Forward. */
function noteInHistory() {
  const state = { student: desk.shownId };
  if (!history.state) history.replaceState(state, '');
  else if (history.state.student !== state.student) history.pushState(state, '');
}

export function followHistory() {
  addEventListener('popstate', ({ state }) => {
    if (!desk.rows.has(state?.student)) return;
    $('dialog').close();
    // This saves a mark that is still in its field.
    document.activeElement.blur();
    goTo(state.student);
  });
}

/** Brings a student on screen if there is none, or if their files are out of date. */
export function ensureStudentShown() {
  if (isLoading()) return;
  // Drawing anew would take the focus, and the rest of the text would run as keys.
  const isTyping = document.activeElement.matches('textarea, #columns input');
  if (shownRow() && (isTyping || shownViewKey === viewKey())) return;
  const last = desk.rows.get(desk.shownId ?? history.state?.student ?? sessionStorage.getItem('student'));
  goTo((last ?? nextUnmarked() ?? ownStudents()[0] ?? allRows()[0]).id);
}

/** The student who is `offset` places from the one on screen. */
export function neighbour(offset) {
  const students = ownStudents();
  return students[students.findIndex(row => row.id === desk.shownId) + offset];
}

export function goToNeighbour(offset) {
  const row = neighbour(offset);
  if (row) goTo(row.id);
}

/** It looks round again from the start. Those whom another marker has open come last. */
function nextUnmarked() {
  const students = ownStudents();
  const entries = rubric();
  const index = students.findIndex(row => row.id === desk.shownId);
  const others = [...students.slice(index + 1), ...students.slice(0, Math.max(index, 0))];
  const isUnmarked = row => needsMarking(row, entries);
  return others.find(row => !presenceNote(row) && isUnmarked(row)) ?? others.find(isUnmarked);
}

export function goToNextUnmarked() {
  const next = nextUnmarked();
  if (next) goTo(next.id);
  else toast(needsMarking(shownRow()) ? 'This is the last one.' : 'All are marked. “Write uploads” (U) is next.');
}

export function finishAndGoOn() {
  const isUnmarked = partsOf(shownRow()).some(part => !part.isDone && !part.versions.length);
  if (isUnmarked && !hasFiles) return toast('There is nothing to read, so type the marks (S), or go on without (N).');
  if (performance.now() < unseenUntil) {
    unseenUntil = performance.now() + GLANCE_MS;
    return toast('This is the next student, who is not marked yet.');
  }
  if (finish(shownRow())) goToNextUnmarked();
}
