import { workspaceFolders } from '../base/roots';
import { lines } from '../base/text';
import { clientNamed } from '../mcp/install/catalog';
import { installInto } from '../mcp/install/install';
import { ownLaunch } from '../mcp/install/launch';

export async function install(name: string, { project, flags }: { project: boolean; flags: string[] }): Promise<void> {
  const client = clientNamed(name);
  const [folder] = workspaceFolders([process.cwd()]);
  const launch = await ownLaunch();
  const { config, changed, replaced, skill, skillKept } = await installInto(client, { launch, flags, project, folder });
  console.log(
    lines(
      changed ? `Wrote the entry for ${client.name} to ${config}` : `The entry in ${config} is up to date.`,
      replaced && `It replaced this command, whose flags were not kept: ${replaced}`,
      skillKept
        ? `Kept ${skill}, which has been edited. Delete it to get this version's.`
        : `Wrote the skill to ${skill}`,
      launch.args.some((word) => /[\\/]_npx[\\/]/.test(word)) &&
        "The entry runs the copy in npx's cache, which npm may delete. To avoid that, install the package and run this again.",
      client.next,
    ),
  );
}
