import { ToolError } from '../base/errors';
import { POLICY_REMEDY } from './start-failure';

/** A clearer error for a command that a browser refuses by policy, or that an app built on Chromium lacks. */
export function explainRefusal(method: string, reason: string): ToolError | undefined {
  if (method === 'Target.attachToTarget' && reason === 'Not allowed')
    return new ToolError(
      'E_DRIVER_UNAVAILABLE',
      'The browser does not allow debugging this page, as under the DeveloperToolsAvailability policy',
      POLICY_REMEDY,
    );
  if (method === 'Target.createTarget' && reason === 'Not supported')
    return new ToolError(
      'E_UNSUPPORTED',
      'This is an app, such as one made with Electron, and only it can open windows',
      'Call tabs to list its windows, and adopt one with tabs action=select.',
    );
  if (method === 'Target.createTarget' && reason.startsWith('Failed to open'))
    return new ToolError(
      'E_DRIVER_UNAVAILABLE',
      'The browser refused to open a tab',
      'It may be closing. Otherwise see chrome://policy or edge://policy: a forced sign-in (BrowserSignin) or forced Incognito (IncognitoModeAvailability) does this.',
    );
  if (method === 'Target.createBrowserContext' && /^Failed to create browser context|^Not allowed/.test(reason))
    return new ToolError(
      'E_UNSUPPORTED',
      'This browser has no isolated sessions: it is an app, such as one made with Electron, or a policy turns Incognito off',
      'Open the session without isolated.',
    );
  return undefined;
}
