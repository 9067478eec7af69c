// Which student is on screen, and going to another.

import { finish, noteSeenItems } from './actions.js';
import { closeEditor, showComments } from './comments.js';
import { $, clickEnded, toast } from './dom.js';
import { returnToInvalidMark } from './mark-field.js';
import { needsMarking, partsOf } from './parts.js';
import { masker, ownStudents } from './roster.js';
import { allRows, desk, preferences, rubric, setPreferences } from './store.js';
import { fetchView, showWork } from './work.js';

export const LAYOUTS = ['both', 'report', 'results'];
/** Nobody reads a student's work in less. */
const GLANCE_MS = 600;

/** The id of the student on screen. Keys are for them, also while the next one is on the way. */
let shownId = null;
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

export const shownRow = () => desk.rows.get(shownId);
export const isLoading = () => wantedId != null;

/** Takes the names of the student on screen out of a text, while names are hidden. */
export const mask = text => maskNames(text);

/** Any input but “Done” shows that the marker has seen the student. */
export function noteStudentSeen() {
  unseenUntil = 0;
}

export const nextLayout = () => setPreferences({ layout: (preferences.layout + 1) % LAYOUTS.length });
export const toggleNames = () => setPreferences({ blind: !preferences.blind });

export async function goTo(id) {
  closeEditor();
  wantedId = id;
  const keyAtStart = viewKey();
  const view = await fetchView(id).catch(error => error);
  await clickEnded();
  if (wantedId !== id) return;
  wantedId = null;
  if (id !== shownId && returnToInvalidMark()) return;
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
  if (shownId != null && id !== shownId) unseenUntil = performance.now() + GLANCE_MS;
  shownId = id;
  shownViewKey = viewKey();
  hasFiles = view.files.length > 0;
  sessionStorage.setItem('student', id);
  maskNames = masker(shownRow());
  noteSeenItems(shownRow());
  const onfiles = () => showComments(shownRow(), { filesChanged: true });
  showWork(id, view, { mask: maskNames, isBlind: preferences.blind, nextLayout, onfiles });
  onfiles();
  desk.onchange();
}

/** Brings a student on screen if there is none, or if their files are out of date. */
export function ensureStudentShown() {
  if (isLoading()) return;
  // Drawing anew would take the focus, and the rest of the text would run as keys.
  const isTyping = document.activeElement.matches('textarea, #marks input');
  if (shownRow() && (isTyping || shownViewKey === viewKey())) return;
  const last = desk.rows.get(shownId ?? sessionStorage.getItem('student'));
  goTo((last ?? nextUnmarked() ?? ownStudents()[0] ?? allRows()[0]).id);
}

/** The student who is `offset` places from the one on screen. */
export function neighbour(offset) {
  const students = ownStudents();
  return students[students.findIndex(row => row.id === shownId) + offset];
}

export function goToNeighbour(offset) {
  const row = neighbour(offset);
  if (row) goTo(row.id);
}

/** It looks round again from the start. */
function nextUnmarked() {
  const students = ownStudents();
  const entries = rubric();
  const index = students.findIndex(row => row.id === shownId);
  const others = [...students.slice(index + 1), ...students.slice(0, Math.max(index, 0))];
  return others.find(row => needsMarking(row, entries));
}

export function goToNextUnmarked() {
  const next = nextUnmarked();
  if (next) goTo(next.id);
  else toast(needsMarking(shownRow()) ? 'This is the last one.' : 'All are marked. U writes the uploads.');
}

export function finishAndGoOn() {
  const isUnmarked = partsOf(shownRow()).some(part => !part.isDone && !part.versions.length);
  if (isUnmarked && !hasFiles) return toast('There is nothing to read, so type the marks (S). N goes on without.');
  if (performance.now() < unseenUntil) {
    unseenUntil = performance.now() + GLANCE_MS;
    return toast('This is the next student, who is not marked yet.');
  }
  if (finish(shownRow())) goToNextUnmarked();
}
