pragma solidity 0.8.39;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {Time} from "@openzeppelin/contracts/utils/types/Time.sol";

/// An open proposal counts from the time when it matures. A replaced one was vetoed, and has been proposed again.
enum Status {
    Open,
    Vetoed,
    Killed,
    Replaced
}

struct Proposal {
    bytes32 id;
    uint64 number;
    uint48 time; // when it matures, or when it was vetoed
    uint48 proposedIn; // a block
    uint40 below; // for an anchor, the place of the anchor before it
    uint32 roster; // under which it was last vetoed or voted on
    uint8 killers; // a bit for each seat
    Status status;
    bool overrode;
}

/// Proposals in the order in which they mature. They go by their digests, so a false one takes no true one's number.
struct Docket {
    Proposal[] all;
    mapping(bytes32 id => uint256) places; // from 1
}

library Dockets {
    uint256 internal constant KILLERS = 3;

    event Vetoed(bytes32 indexed id, uint8 seat);
    event Killed(bytes32 indexed id);

    error AlreadyProposed();
    error VetoStands();

    /// A veto gives way to all five signers at once, and to fewer after `patience`. It lapses when the guardians change.
    function propose(Docket storage docket, Proposal memory made, bool unanimous, uint256 patience) internal {
        if (docket.places[made.id] != 0) {
            Proposal storage earlier = inPlace(docket, docket.places[made.id]);
            require(earlier.status == Status.Vetoed, AlreadyProposed());
            earlier.status = Status.Replaced;
            if (earlier.roster == made.roster) {
                require(unanimous || block.timestamp - earlier.time >= patience, VetoStands());
                (made.killers, made.overrode) = (earlier.killers, true);
            }
        }
        docket.all.push(made);
        docket.places[made.id] = docket.all.length;
    }

    /// These two pass over what they cannot change, so that guardians who race lose none of a batch.
    function veto(Docket storage docket, bytes32 id, uint8 seat, uint32 roster) internal {
        if (docket.places[id] == 0) return;
        Proposal storage proposal = inPlace(docket, docket.places[id]);
        if (proposal.roster != roster) (proposal.roster, proposal.killers) = (roster, 0);
        if (!isPending(proposal) || proposal.overrode) return;
        (proposal.status, proposal.time) = (Status.Vetoed, Time.timestamp());
        emit Vetoed(id, seat);
    }

    function voteToKill(Docket storage docket, bytes32 id, uint8 seat, uint32 roster) internal {
        if (docket.places[id] == 0) return;
        Proposal storage proposal = inPlace(docket, docket.places[id]);
        if (proposal.status == Status.Killed) return;
        veto(docket, id, seat, roster);
        proposal.killers = withSeat(proposal.killers, seat);
        if (count(proposal.killers) < KILLERS) return;
        proposal.status = Status.Killed;
        emit Killed(id);
    }

    function draft(bytes32 id, uint64 number, uint48 delay, uint32 roster)
        internal
        view
        returns (Proposal memory made)
    {
        (made.id, made.number, made.roster) = (id, number, roster);
        (made.time, made.proposedIn) = (Time.timestamp() + delay, SafeCast.toUint48(block.number));
    }

    function inPlace(Docket storage docket, uint256 place) internal view returns (Proposal storage) {
        return docket.all[place - 1];
    }

    function isPending(Proposal storage proposal) internal view returns (bool) {
        return proposal.status == Status.Open && block.timestamp < proposal.time;
    }

    function isMature(Proposal storage proposal) internal view returns (bool) {
        return proposal.status == Status.Open && block.timestamp >= proposal.time;
    }

    function hasMatured(Docket storage docket, bytes32 id) internal view returns (bool) {
        return docket.places[id] != 0 && isMature(inPlace(docket, docket.places[id]));
    }

    /// Up to `most` of those that follow the first `skipped`.
    function page(Docket storage docket, uint256 skipped, uint256 most) internal view returns (Proposal[] memory some) {
        uint256 left = skipped < docket.all.length ? docket.all.length - skipped : 0;
        some = new Proposal[](left < most ? left : most);
        for (uint256 i; i < some.length; ++i) {
            some[i] = docket.all[skipped + i];
        }
    }

    function withSeat(uint8 seats, uint8 seat) internal pure returns (uint8) {
        return seats | SafeCast.toUint8(2 ** seat);
    }

    function count(uint8 seats) internal pure returns (uint256 total) {
        for (; seats != 0; seats &= seats - 1) {
            ++total;
        }
    }
}
