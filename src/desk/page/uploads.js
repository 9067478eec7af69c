// Has the server grade the class and write its files, and shows the result.

import { dialog, noteList, openDialog } from './dialogs.js';
import { button, download, h, plural, toast } from './dom.js';
import { goTo } from './navigation.js';
import { startPush } from './push.js';
import { nameOf } from './roster.js';
import { allRows, call, desk, sync } from './store.js';

const TITLE = 'Write uploads';
const MAX_NAMED = 20;

export async function writeUploads() {
  const waiting = h('p', null, 'Grading the class and writing its files…');
  openDialog(TITLE, waiting);
  try {
    await sync();
    if (desk.pending.length) throw Error(`Some marks are not saved yet. ${desk.saveError ?? ''}`);
    const answer = await call({ call: 'grade' });
    const written = await answer.json();
    await sync();
    const isStillWaiting = dialog.open && waiting.isConnected;
    if (isStillWaiting) showWritten(written);
    else toast('The uploads are written.');
  } catch (error) {
    openDialog(TITLE, h('p.callout.bad.message', null, error.message));
  }
}

function showWritten({ graded, folder, uploads, advice, notes, lms }) {
  openDialog(TITLE,
    h('p.callout.good', { id: 'written' }, `${plural(graded, 'grade')} written, with the feedback, in ${folder}.`),
    ungradedWarning(),
    uploads.map(uploadLine),
    lms && h('p', null, button('button.primary', `Push to ${lms}…`, '↵', startPush, { id: 'push', autofocus: true })),
    !lms && !uploads.length && h('p.quiet', null, 'Start the desk with --worksheet to have the LMS’s sheet filled in.'),
    noteList([...advice, ...notes]));
}

function ungradedWarning() {
  const ungraded = allRows().filter(row => row.status !== 'missing' && row.grade == null);
  if (!ungraded.length) return null;
  const link = row => button('button.link', nameOf(row), null, () => {
    dialog.close();
    goTo(row.id);
  });
  return h('p.callout.warn', null,
    `${plural(ungraded.length, 'student')} with no grade yet: `,
    ungraded.slice(0, MAX_NAMED).map((row, index) => [index > 0 && ', ', link(row)]),
    ungraded.length > MAX_NAMED && ', …');
}

function uploadLine(path, index) {
  async function save() {
    try {
      const answer = await call({ call: 'upload', index });
      download(await answer.blob(), path);
    } catch (error) {
      toast(error.message);
    }
  }
  return h('div.line.upload', null, h('code', null, path), button('button', 'Save a copy', null, save));
}
