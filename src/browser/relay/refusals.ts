import { ToolError } from '../../base/errors';

const OTHER_DRIVERS = 'It works with --driver launch, or in your own browser with --driver attach --endpoint auto.';

/** Explains a CDP error that comes from Chrome's limits on extensions. */
export function explainRefusal(method: string, reason: string): ToolError | undefined {
  if (/chrome-extension:\/\/ URL of different extension/.test(reason)) {
    return new ToolError(
      'E_UNSUPPORTED',
      'Chrome keeps the companion out of a tab that shows a page or frame of another extension, such as a password manager',
      `Turn that extension off for this site. ${OTHER_DRIVERS}`,
    );
  }
  if (/Another Web Debug/.test(reason)) return new ToolError('E_TAB_BUSY', reason, 'Open a tab of your own.');
  if (/Cannot (access|attach)|cannot be scripted|Navigating to local URL/i.test(reason)) {
    return new ToolError('E_UNSUPPORTED', `Chrome keeps extensions out of this page: ${reason}`, OTHER_DRIVERS);
  }
  if (!/^Not allowed|wasn't found|only supported on the Browser target/i.test(reason)) return undefined;
  if (method === 'DOM.setFileInputFiles') {
    return new ToolError(
      'E_UNSUPPORTED',
      'Chrome refuses uploads through the companion',
      `The user can turn on "Allow access to file URLs" in its details. ${OTHER_DRIVERS}`,
    );
  }
  return unsupported(method);
}

export function unsupported(what: string): ToolError {
  return new ToolError('E_UNSUPPORTED', `Chrome refuses ${what} through the companion extension`, OTHER_DRIVERS);
}
