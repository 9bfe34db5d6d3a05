pragma solidity 0.8.39;

import {Council} from "../src/Council.sol";
import {Dockets, Status} from "../src/Dockets.sol";
import {Post, Rotation} from "../src/Messages.sol";
import {Base} from "./Base.sol";

contract CouncilTest is Base {
    function rotation(uint64 nonce) private pure returns (Rotation memory) {
        return Rotation({nonce: nonce, signers: addresses(300), guardians: addresses(400)});
    }

    function refuses(bytes4 why, Rotation memory next, uint256 signers) private {
        bytes[] memory signatures = signed(idOf(next), signers);
        VM.expectRevert(why);
        bridge.rotateSigners(next, signatures);
    }

    function expel(uint8 seat, uint256 voters) private {
        for (uint256 voter; voter < voters; ++voter) {
            asGuardian(voter);
            bridge.voteToExpel(seat);
        }
    }

    function test_ARotationWaitsThreeDaysAndRetiresTheOldKeys() public {
        Rotation memory next = rotation(1);
        mature(emptyPost(1));
        bridge.rotateSigners(next, signed(idOf(next), 4));
        skip(72 hours - 1);
        VM.expectRevert(Council.NotMature.selector);
        bridge.finishRotation(next);
        skip(1);
        bridge.finishRotation(next);

        Post memory post = emptyPost(2);
        bytes32 id = bridge.idOf(post);
        VM.expectRevert(Council.NotASigner.selector);
        bridge.proposePost(post, signed(id, 5));
        bridge.proposePost(post, signedBy(300, id, 4));
        VM.expectRevert(Council.NotAGuardian.selector);
        pause(0);
        VM.assertEq(anchorNumber(), 1);
    }

    function test_Ruling34_ARotationCannotBeReplayedOrUndoneByAnOlderOne() public {
        (Rotation memory older, Rotation memory newer) = (rotation(1), rotation(2));
        bridge.rotateSigners(older, signed(idOf(older), 4));
        bridge.rotateSigners(newer, signed(idOf(newer), 4));
        skip(72 hours);
        bridge.finishRotation(newer);
        VM.expectRevert(Council.StaleNonce.selector);
        bridge.finishRotation(older);
        VM.expectRevert(Council.StaleNonce.selector);
        bridge.finishRotation(newer);
        refuses(Council.StaleNonce.selector, newer, 5);
    }

    function test_OnlyAllFiveOverrideTheVetoOfARotation() public {
        Rotation memory next = rotation(1);
        bridge.rotateSigners(next, signed(idOf(next), 4));
        veto(idOf(next), 2);
        skip(400 days);
        VM.expectRevert(Council.NotMature.selector);
        bridge.finishRotation(next);
        refuses(Dockets.VetoStands.selector, next, 4);
        bridge.rotateSigners(next, signed(idOf(next), 5));
        skip(72 hours);
        bridge.finishRotation(next);
        VM.assertEq(bridge.lastRotation(), 1);
    }

    function test_AGuardianCannotBlockItsOwnReplacement() public {
        Rotation memory next = rotation(1);
        bridge.rotateSigners(next, signed(idOf(next), 4));
        veto(idOf(next), 4);
        expel(4, 4);
        bridge.rotateSigners(next, signed(idOf(next), 4));
        VM.assertFalse(bridge.rotations(1, 1)[0].overrode);
        skip(72 hours);
        bridge.finishRotation(next);
    }

    function test_ThreeGuardiansKillARotationOfFiveStolenKeys() public {
        Rotation memory next = rotation(1);
        bridge.rotateSigners(next, signed(idOf(next), 5));
        voteToKill(idOf(next), 0, 3);
        refuses(Dockets.AlreadyProposed.selector, next, 5);
    }

    function testFuzz_AllTenKeysMustDiffer(uint8 from, uint8 to, bool blank) public {
        Rotation memory next = rotation(1);
        (from, to) = (from % 10, (from % 10 + 1 + to % 9) % 10);
        address copy = blank ? address(0) : (from < 5 ? next.signers : next.guardians)[from % 5];
        (to < 5 ? next.signers : next.guardians)[to % 5] = copy;
        refuses(Council.BadKeys.selector, next, 4);
    }

    function test_Ruling34_AnUnpauseHoldsForOnePause() public {
        bytes[] memory first = unpausing(1);
        VM.expectRevert(Council.NotPaused.selector);
        bridge.unpause(first);
        pause(0);
        bridge.unpause(first);
        skip(23 hours);
        pause(1);
        (bool replayed,) = address(bridge).call(abi.encodeCall(bridge.unpause, (first)));
        skip(48 hours);
        VM.assertTrue(!replayed && bridge.paused());
    }

    function test_Ruling32_FourGuardiansExpelTheFifthEvenWhilePaused() public {
        pause(4);
        expel(4, 3);
        expel(4, 3);
        pause(4);
        expel(4, 4);
        VM.expectRevert(Council.NotAGuardian.selector);
        pause(4);
        bridge.unpause(unpausing(2));
        skip(24 hours);
        VM.assertFalse(bridge.paused());
    }

    function test_AnExpelledGuardiansVotesAreVoid() public {
        bytes32 id = propose(emptyPost(1));
        voteToKill(id, 4, 5);
        asGuardian(4);
        bridge.voteToExpel(3);
        expel(4, 4);
        voteToKill(id, 0, 2);
        VM.assertTrue(lastPost().status == Status.Vetoed);
        expel(3, 3);
        pause(3);
    }
}
